const element = document.getElementById("reference");
SwaggerUIBundle({ domNode: element, url: element.dataset.schema, validatorUrl: null, docExpansion: "none" });
