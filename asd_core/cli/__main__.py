from asd_core.cli.main import main

main()
