"""Study areas, and the background points and pseudo-absences that are drawn from them."""
