"""Pictures of what a network does with a photo."""
