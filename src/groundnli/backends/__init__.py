"""What runs a pretrained model, behind two small protocols: vision and text."""
