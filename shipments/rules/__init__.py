"""The cold chain's rules, as pure functions. Instants are Unix seconds."""
