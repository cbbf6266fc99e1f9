from joulie_repro.cli import main

main()
