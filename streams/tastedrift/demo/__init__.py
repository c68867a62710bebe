"""The demo: made-up users, through topics and a real worker, on the embedded broker."""
