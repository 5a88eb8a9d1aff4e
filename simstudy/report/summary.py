"""The former name of a result."""

from simstudy.result import Result

Summary = Result
