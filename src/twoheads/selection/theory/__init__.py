"""What the theorems say of any weights: certificates, the output's length, and bits."""
