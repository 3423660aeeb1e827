"""Tables as people save them.

Each format gives its `rows` of `cells`. From a sample of them, `layout` finds the header and the
foot, and `keys` the columns that name the rows. `body` reads every row, `long` reshapes a table
with one value a line, and `table` joins the steps.
"""
