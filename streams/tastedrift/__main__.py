from tastedrift.cli import main

main()
