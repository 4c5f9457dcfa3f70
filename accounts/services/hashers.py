from django.contrib.auth.hashers import Argon2PasswordHasher


class LowLatencyArgon2Hasher(Argon2PasswordHasher):
    """An Argon2id setting of OWASP's, about 20 ms. Django's default would stall a class that signs in at once."""

    time_cost = 5
    memory_cost = 7 * 1024
    parallelism = 1
