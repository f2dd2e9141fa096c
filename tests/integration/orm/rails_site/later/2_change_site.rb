# frozen_string_literal: true

# The second release.
class ChangeSite < ActiveRecord::Migration[6.1]
  def up
    rename_column :posts, :editor_id, :reviser_id
    add_column :posts, :title, :string, limit: 9
    change_column :posts, :title, :string, limit: 99
    create_table(:badges) { |t| t.references :user, foreign_key: { on_delete: :cascade } }
    execute "INSERT INTO badges (user_id) SELECT id FROM users"
  end
end
