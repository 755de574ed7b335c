---
colour: red
