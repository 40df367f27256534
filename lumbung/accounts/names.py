"""Finding people by name. Each word that was typed must begin a word of the name, in any order."""

# The parameter `name` as a query for `name_words`, the function that the indexes are on. NULL if it has no word.
_TYPED = """(SELECT string_agg(quote_literal(word) || ':*', ' & ')
             FROM unnest(tsvector_to_array(name_words(%(name)s))) word)::tsquery"""

NICKNAME_MATCHES = f"nickname <> '' AND name_words(nickname) @@ {_TYPED}"
KYC_NAME_MATCHES = f"name_words(first_name || ' ' || last_name) @@ {_TYPED}"
