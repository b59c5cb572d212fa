"""How a level is shown: to a person as a picture, and to a learner as an observation."""
