"""The explorer: fires the machines in every order and checks the graph."""
