from hazewatch.cli import main

main()
