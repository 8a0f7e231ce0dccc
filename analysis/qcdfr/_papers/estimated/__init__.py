"""The page of results/published that rests on rare-event estimates."""
