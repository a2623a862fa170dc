#!/usr/bin/env python
from sentinel_site.cli import main

if __name__ == "__main__":
    main()
