"""The strategies that learn: each fits a policy on training tasks."""
