"""The evidence: each claim's statement, measurement and criterion. No part imports this."""
