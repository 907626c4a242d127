from holon.cli.main import main

main()
