"""The certificate's loop, in ball arithmetic."""
