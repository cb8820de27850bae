"""What people read: diagrams, reports and the audit of logs."""
