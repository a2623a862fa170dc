from django.urls import URLResolver
from django.utils.regex_helper import normalize


def routes(patterns, prefix="", namespace=""):
    """Each route's name, with its path as a template and the names that go into it."""
    for each in patterns:
        regex = prefix + each.pattern.regex.pattern.lstrip("^")
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, regex, f"{each.namespace}:" if each.namespace else namespace)
        else:
            yield f"{namespace}{each.name}", normalize(regex)[-1]
