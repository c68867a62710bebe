"""The test platform of Marin et al.: made-up users choose, and the real engine learns them."""
