from gibbsarm.cli import main

main()
