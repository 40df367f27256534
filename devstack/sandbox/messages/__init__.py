"""WhatsApp, SMS and e-mail, which all end in one inbox."""
