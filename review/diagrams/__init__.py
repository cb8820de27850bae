"""Pictures of the machines and of counterexamples."""
