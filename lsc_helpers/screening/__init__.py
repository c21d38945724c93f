"""The load shift screen: from readings to ranked events."""
