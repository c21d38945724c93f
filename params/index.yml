# On a larger fleet, the map and the timeline show this many of the substations where the most load moved.
substations_shown: 40
