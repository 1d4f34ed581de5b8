"""The page of ``exactdice serve``.

``server`` checks each request and hands it to a process of ``workers``. There, ``worker`` runs one
of the ``jobs``, which call the same library and renderers as the command line.
"""
