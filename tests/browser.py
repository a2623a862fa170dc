from axe_playwright_python.sync_playwright import Axe

DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 375, "height": 800}


def check_accessibility(page):
    """In light at desktop width and in dark at phone width: nothing serious from axe-core, and no sideways scroll."""
    for size, scheme in [(PHONE, "dark"), (DESKTOP, "light")]:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        serious = [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ]
        assert serious == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
