"""What the product is compared with. Nothing here is used outside evaluation."""
