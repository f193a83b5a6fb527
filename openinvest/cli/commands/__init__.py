"""The commands that do more than run a service and show its result. `registry` lists them."""
