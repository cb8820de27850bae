"""The prover: fires the machines on unknown values, and proves or refutes rules about them."""
