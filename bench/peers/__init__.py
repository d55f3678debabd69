"""What a user would write without saddlefield, with hand-written gradients."""
