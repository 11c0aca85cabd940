from groundnli.cli.main import main

main()
