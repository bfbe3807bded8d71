"""The roadmap of a Nav2 map: sparse places, and the straight ways between them."""
