"""Device selection and fast kernels for the networks."""
