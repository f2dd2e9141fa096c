test:
  url: <%= ENV.fetch("SITE_DATABASE") %>
