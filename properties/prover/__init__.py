"""The prover: fires the machines on z3 values and proves their relation safe."""
