"""Files exported from temperature loggers. Everything here but `importing` works without a database."""
