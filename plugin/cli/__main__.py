from langgraph_souvenir.cli import main

main()
