"""Every error that the client raises on purpose. Each message is written for the user.

DialError
├── UsageError            the caller asked for something that makes no sense
├── ConfigError           config.yaml cannot be read, or changed safely
├── StoreError            one of our own files cannot be read or written
├── DatabaseError         Hermes's state.db cannot be read
├── HermesMissingError    there is no Hermes that may open this home
├── DeclinedError         the user said no, or took the request back
└── GatewayError          the gateway did not do what was asked
    ├── RefusedError      it said no
    └── GatewayGoneError  it ended, or never started
"""


class DialError(Exception):
    pass


class UsageError(DialError):
    pass


class ConfigError(DialError):
    pass


class StoreError(DialError):
    pass


class DatabaseError(DialError):
    pass


class HermesMissingError(DialError):
    pass


class DeclinedError(DialError):
    pass


class GatewayError(DialError):
    pass


class RefusedError(GatewayError):
    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class GatewayGoneError(GatewayError):
    pass
