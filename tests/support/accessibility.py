from axe_playwright_python.sync_playwright import Axe

WCAG = {"runOnly": {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}}


def find_accessibility_violations(page):
    """Return axe's WCAG 2.2 AA violations, and one more if `page` overflows 320 px. It is left at that width."""
    results = Axe().run(page, options=WCAG | {"resultTypes": ["violations"]}).response["violations"]
    violations = [f"{result['id']} at {result['nodes'][0]['html'][:160]}" for result in results]
    page.set_viewport_size({"width": 320, "height": 640})
    width = page.evaluate("document.documentElement.scrollWidth")
    if width > 320:
        violations.append(f"{width} px wide")
    return violations
