from sentinel_site.cli import main

main()
