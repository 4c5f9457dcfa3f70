// A new course starts in its maker's time zone, since deadlines are typed in it.

const zones = document.querySelector("[data-guess-zone] [name=time_zone]");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones?.value === "UTC" && [...zones.options].some((option) => option.value === own)) zones.value = own;
