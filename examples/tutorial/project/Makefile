test:
	@python3 -B check.py
