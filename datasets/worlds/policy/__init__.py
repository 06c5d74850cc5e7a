"""Following rules: claims decided by documents that amend and repeal one another."""
