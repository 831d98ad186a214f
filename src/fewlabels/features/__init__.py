"""From the user's rows to one float tensor. The fitted state is JSON and tensors."""
