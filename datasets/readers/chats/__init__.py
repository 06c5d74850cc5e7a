"""Conversations as OpenAI and Anthropic write them."""
