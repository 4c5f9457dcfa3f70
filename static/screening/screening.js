// Buttons that fill in a field: a looked-up code joins the definition, and a reason searches the chart.

document.addEventListener("click", ({ target }) => {
  const { addCode, search } = target.closest("[data-add-code], [data-search]")?.dataset ?? {};
  if (addCode) {
    const definition = document.getElementById("id_definition");
    definition.value = [...new Set([...definition.value.split("\n"), addCode])].filter(Boolean).join("\n");
    definition.focus();
  } else if (search) {
    const form = document.getElementById("chart-search");
    form.elements.search.value = search;
    form.elements.field.value = "";
    form.requestSubmit();
    form.scrollIntoView({ block: "nearest" });
  }
});
